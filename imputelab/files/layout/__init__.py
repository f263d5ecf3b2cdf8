"""Where the header and the records lie among a file's rows."""
