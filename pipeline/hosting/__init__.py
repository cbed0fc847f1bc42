"""What a shared instance needs: who may do what, a queue, an audit log, and background studies."""
