"""What is kept between runs, and the files of a project as one run sees them."""
