// Switching between stacks, which Swift cannot do by itself. `Fiber` in Core is the only user.

typedef struct weir_fiber weir_fiber;

// Returns NULL if there is no room for a stack. `entry` runs at the first switch, and never returns.
weir_fiber *_Nullable weir_fiber_create(unsigned long stack_size, void (*_Nonnull entry)(void));

void weir_fiber_destroy(weir_fiber *_Nonnull fiber);

// Runs the fiber until it leaves. Meanwhile `weir_fiber_owner` gives `owner` on this thread.
void weir_fiber_enter(weir_fiber *_Nonnull fiber, void *_Nonnull owner);

// Goes back to where the fiber was entered. It returns when the fiber is entered again.
void weir_fiber_leave(weir_fiber *_Nonnull fiber);

// NULL unless this thread is running a fiber.
void *_Nullable weir_fiber_owner(void);
