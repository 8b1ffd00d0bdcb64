"""Rankings, their readers, design matrices and connectivity."""
