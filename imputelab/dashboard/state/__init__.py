"""What each visitor has loaded, chosen and computed."""
