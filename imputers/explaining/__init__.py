"""Why a cell got its value, as data and in words."""
