/// What all sinks of one loop share. Each refers to it, rather than to its parts.
final class SinkContext {
  let payloads = PayloadCache()
  let memory: ReplyMemory

  init(memory: ReplyMemory) { self.memory = memory }
}
