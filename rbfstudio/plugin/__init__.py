"""What a plugin is: decorators, parameters, contracts and discovery."""
