"""What the file tools stand on: which paths may be touched, and reading, finding and writing them."""
