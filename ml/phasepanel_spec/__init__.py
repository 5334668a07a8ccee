"""What the server and the training process both know: the models, the tasks and the events.

It imports neither of them, and no torch.
"""
