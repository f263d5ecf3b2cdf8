"""Methods × kinds of gaps × repeats, and the files that record them."""
