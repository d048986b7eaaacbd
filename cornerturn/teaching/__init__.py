"""What the chapters ask of a reader: kernels to finish, and counts to predict."""
