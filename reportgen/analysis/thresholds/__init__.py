"""Where to cut a model's scores, and what each cut does and costs."""
