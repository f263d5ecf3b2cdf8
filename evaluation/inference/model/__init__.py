"""The model that a user asks for: its formula, its columns, its terms and its fit."""
