"""Shows example pages to the browser, to learn where their lines are drawn."""
