#pragma once
// A thread runs to its end when it is created, so no thread can wait for another.
#include <time.h>

typedef unsigned long pthread_t;
typedef struct { int unused; } pthread_attr_t, pthread_mutexattr_t, pthread_cond_t, pthread_condattr_t;
typedef struct { int locked; } pthread_mutex_t;
#define PTHREAD_MUTEX_INITIALIZER {0}
#define PTHREAD_COND_INITIALIZER {0}

extern "C" {
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);
int pthread_join(pthread_t thread, void **result);
void pthread_exit(void *result);
pthread_t pthread_self();
int pthread_mutex_lock(pthread_mutex_t *mutex);
int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
}
inline int pthread_cond_init(pthread_cond_t *, const pthread_condattr_t *) { return 0; }
inline int pthread_cond_signal(pthread_cond_t *) { return 0; }
inline int pthread_cond_broadcast(pthread_cond_t *) { return 0; }
inline int pthread_cond_destroy(pthread_cond_t *) { return 0; }
inline int pthread_mutex_unlock(pthread_mutex_t *mutex) { return mutex->locked = 0; }
inline int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *) { return mutex->locked = 0; }
inline int pthread_mutex_destroy(pthread_mutex_t *) { return 0; }
inline int pthread_attr_init(pthread_attr_t *) { return 0; }
inline int pthread_attr_destroy(pthread_attr_t *) { return 0; }
inline int pthread_detach(pthread_t) { return 0; }
inline int pthread_cancel(pthread_t) { return 0; }
