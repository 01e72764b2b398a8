"""One module for each stage in dvc.yaml, each with a `main(project, ...)`."""
