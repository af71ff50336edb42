/// What all sinks of one loop share. Each refers to it, rather than to its parts.
final class SinkContext {
  var payloads = PayloadCache()
  let memory: ReplyMemory

  init(memory: ReplyMemory) { self.memory = memory }
}
