"""The methods of the paper: Katz, MC, IMC and KIMC."""
