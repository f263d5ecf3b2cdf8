"""From the text of cells to numbers, labels and gaps."""
