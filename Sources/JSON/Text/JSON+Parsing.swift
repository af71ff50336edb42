extension JSON {
  /// Reads exactly one value from text that nothing has checked yet.
  package init(parsing text: ArraySlice<UInt8>, maxDepth: Int) throws(JSONSyntaxError) {
    self.init(minified: try Minifier.single(text, maxDepth: maxDepth))
  }
}
