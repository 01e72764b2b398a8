"""Every suitable model on one table or corpus, and an honest verdict on them."""
