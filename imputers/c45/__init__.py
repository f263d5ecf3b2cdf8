"""C4.5 (Quinlan, 1993), with the choices that Weka's J48 makes by default."""
