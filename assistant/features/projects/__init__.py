"""The instructions and skills that the user, and the project they work in, have written for agents."""
