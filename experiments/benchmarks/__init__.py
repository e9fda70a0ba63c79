"""Times us and each peer on the same work, in one run. The only package that imports a peer."""
