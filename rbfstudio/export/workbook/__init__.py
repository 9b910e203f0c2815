"""The export to a workbook with live formulas."""
