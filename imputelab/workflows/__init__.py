"""Each job written once, for pages, commands and reports."""
