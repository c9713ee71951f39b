"""Learning: feedback and experience become lessons, and the lessons that fit a turn change what it does."""
