"""Methods that fill a row from the centroid of its cluster."""
