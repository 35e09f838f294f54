"""Who is in a task, with which label, which predictors and which fold."""
