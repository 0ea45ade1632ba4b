"""What joins the store to the model: the copy in memory, its threads, and the training route."""
