"""The page frame, each visitor's workspace, background jobs and shared widgets."""
