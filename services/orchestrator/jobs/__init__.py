"""Long work that outlives the process that started it."""
