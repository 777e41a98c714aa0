"""What the job will import: installed packages and the checkout."""
