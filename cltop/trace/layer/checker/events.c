/* Keeps the checker's waits from hanging a program that does not expect a launch to wait.
 *
 * No launch is waited for while a user event is unset, or once the program can wait by an extension. And its
 * callbacks run on a thread of the checker's: it may hold a lock across a launch that a callback takes, which must
 * not stop the driver. */

#include "checker.h"

#include <time.h>

enum { GRACE_NS = 200 * MILLISECOND };

static _Atomic uint64_t unset_user_events;
static _Atomic bool has_unseen_waits;

bool queue_may_await_program(void)
{
    return unset_user_events > 0 || has_unseen_waits;
}

void expect_unseen_waits(void)
{
    has_unseen_waits = true;
}

static cl_event create_user_event(cl_context context, cl_int *status_out)
{
    cl_event made = traced.clCreateUserEvent(context, status_out);
    if (made) unset_user_events++;
    return made;
}

/* A second attempt fails, so each event is taken off once. */
static cl_int set_user_event_status(cl_event event, cl_int stage)
{
    cl_int status = traced.clSetUserEventStatus(event, stage);
    if (status == CL_SUCCESS) unset_user_events--;
    return status;
}

/* ---- Callbacks */

struct callback {
    struct callback *next;
    event_callback *notify;
    void *user_data;
    cl_event event;
    cl_int stage;
};

static struct delivery {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct callback *first, *last; /* the first is running */
    bool has_thread, is_stuck;
} delivery = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static _Thread_local bool delivers;

void leave_callbacks_to_parent(void)
{
    delivery = (struct delivery){.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

static void *deliver(void *unused)
{
    delivers = true;
    pthread_mutex_lock(&delivery.mutex);
    for (;;) {
        while (!delivery.first) pthread_cond_wait(&delivery.changed, &delivery.mutex);
        struct callback *callback = delivery.first;
        pthread_mutex_unlock(&delivery.mutex);
        callback->notify(callback->event, callback->stage, callback->user_data);
        driver(callback->event)->clReleaseEvent(callback->event);
        pthread_mutex_lock(&delivery.mutex);
        delivery.first = callback->next;
        delivery.is_stuck = false;
        free(callback);
        pthread_cond_broadcast(&delivery.changed);
    }
    return unused;
}

/* Most drivers have run the callbacks when a wait returns, and programs rely on it, though none promises that. */
static void await_callbacks(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += (limit.tv_nsec + GRACE_NS) / (1000 * MILLISECOND);
    limit.tv_nsec = (limit.tv_nsec + GRACE_NS) % (1000 * MILLISECOND);
    pthread_mutex_lock(&delivery.mutex);
    while (delivery.first && !delivery.is_stuck && !delivers)
        if (pthread_cond_timedwait(&delivery.changed, &delivery.mutex, &limit)) delivery.is_stuck = delivery.first;
    pthread_mutex_unlock(&delivery.mutex);
}

static bool need_thread(void)
{
    pthread_mutex_lock(&delivery.mutex);
    if (!delivery.has_thread) {
        pthread_t thread;
        delivery.has_thread = start_thread(&thread, deliver, NULL);
        if (delivery.has_thread) {
            pthread_detach(thread);
            atexit(await_callbacks);
        }
    }
    bool has_thread = delivery.has_thread;
    pthread_mutex_unlock(&delivery.mutex);
    return has_thread;
}

static void hand_over(cl_event event, cl_int stage, void *data)
{
    (void)event;
    struct callback *callback = data;
    callback->stage = stage;
    pthread_mutex_lock(&delivery.mutex);
    if (delivery.first) delivery.last->next = callback;
    else delivery.first = callback;
    delivery.last = callback;
    pthread_cond_broadcast(&delivery.changed);
    pthread_mutex_unlock(&delivery.mutex);
}

static cl_int set_event_callback(cl_event event, cl_int stage, event_callback *notify, void *user_data)
{
    struct callback *callback = event && notify && need_thread() ? malloc(sizeof *callback) : NULL;
    if (!callback || driver(event)->clRetainEvent(event) != CL_SUCCESS) {
        free(callback);
        return traced.clSetEventCallback(event, stage, notify, user_data);
    }
    *callback = (struct callback){.notify = notify, .user_data = user_data, .event = event};
    cl_int status = traced.clSetEventCallback(event, stage, hand_over, callback);
    if (status != CL_SUCCESS) {
        driver(event)->clReleaseEvent(event);
        free(callback);
    }
    return status;
}

static cl_int finish(cl_command_queue queue)
{
    cl_int status = traced.clFinish(queue);
    await_callbacks();
    return status;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    cl_int status = traced.clWaitForEvents(count, events);
    await_callbacks();
    return status;
}

void check_events(struct dispatch *hooks)
{
    hooks->clCreateUserEvent = create_user_event;
    hooks->clSetUserEventStatus = set_user_event_status;
    hooks->clSetEventCallback = set_event_callback;
    hooks->clFinish = finish;
    hooks->clWaitForEvents = wait_for_events;
}
