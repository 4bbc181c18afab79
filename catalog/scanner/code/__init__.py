"""A project's source as parsed: its files, their syntax trees and their outlines."""
