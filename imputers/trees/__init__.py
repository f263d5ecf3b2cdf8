"""Methods that cut the table into segments with C4.5, and fill a row from its segment."""
