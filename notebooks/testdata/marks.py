"""Prints the gradebook of this folder as JSON: {"STUDENT ASSIGNMENT": {CELL: POINTS}}."""
import json

from nbgrader.api import Gradebook

with Gradebook("sqlite:///gradebook.db") as book:
    print(json.dumps({
        f"{student.id} {submission.name}": {
            grade.name: grade.score for notebook in submission.notebooks for grade in notebook.grades
        }
        for student in book.students
        for submission in student.submissions
    }))
