"""What joins the body to the memory."""
