import JSON

extension JSON {
  init(text: String) throws { try self.init(parsing: ArraySlice(text.utf8), maxDepth: 256) }
}

func pipeline(_ source: JSON, _ operators: JSON...) -> JSON {
  ["source": source, "operators": .array(operators)]
}
