"""What any trip needs. The steps are fixed here; their content comes from the guide, the weather and the user."""
