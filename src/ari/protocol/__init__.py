"""What is being researched: the goal as stated, the plan as decided, and the shapes of ideas and evidence."""
