"""The jobs done with other tools. A process imports only the module it is timing."""
