/* Gives each launch its turn: it runs alone and is waited for, so that a crash has exactly one kernel. */

#include "checker.h"

static pthread_mutex_t turn_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t arguments_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local bool has_turn;
static _Atomic bool shares_atomics; /* so a kernel may wait for the host */

/* Held while a kernel's arguments are copies, since several threads may launch one kernel object. */
void lock_arguments(void) { pthread_mutex_lock(&arguments_mutex); }
void unlock_arguments(void) { pthread_mutex_unlock(&arguments_mutex); }

void leave_turn_to_parent(void)
{
    turn_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    arguments_mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static cl_int submit(const struct dispatch *table, const struct launch_call *call, cl_event *event)
{
    if (call->is_task) return table->clEnqueueTask(call->queue, call->kernel, call->wait_count, call->wait_list, event);
    return table->clEnqueueNDRangeKernel(call->queue, call->kernel, call->dimensions, call->offset, call->global,
                                         call->local, call->wait_count, call->wait_list, event);
}

static cl_int pass_on(const struct launch_call *call)
{
    lock_arguments();
    cl_int status = submit(&traced, call, call->event);
    unlock_arguments();
    return status;
}

static cl_int submit_with(const struct turn *turn, const cl_mem *stand_ins, const struct dispatch *table,
                          cl_event *event)
{
    cl_kernel kernel = turn->call->kernel;
    const struct subject *subject = turn->subject;
    cl_int status = CL_SUCCESS;
    lock_arguments();
    for (cl_uint i = 0; stand_ins && status == CL_SUCCESS && i < subject->count; i++)
        if (stand_ins[i]) status = driver(kernel)->clSetKernelArg(kernel, i, sizeof(cl_mem), &stand_ins[i]);
    if (status == CL_SUCCESS) status = submit(table, turn->call, event);
    for (cl_uint i = 0; stand_ins && i < subject->count; i++)
        if (stand_ins[i]) driver(kernel)->clSetKernelArg(kernel, i, sizeof(cl_mem), &subject->arguments[i].memory);
    unlock_arguments();
    return status;
}

/* Launches and waits. Without stand-ins, it takes the program's own arguments. A launch's first run is the one that
 * is traced, and whose event the program gets, since it may turn out to be the only one. */
cl_int launch_with(struct turn *turn, const cl_mem *stand_ins, enum stage stage)
{
    const struct dispatch *next = driver(turn->call->queue);
    const struct dispatch *table = turn->event ? next : &traced;
    cl_event event = NULL;
    note_stage(stage);
    cl_int status = submit_with(turn, stand_ins, table, &event);
    if (!stand_ins) {
        turn->has_run = true;
        turn->status = status;
    }
    if (status == CL_SUCCESS) {
        cl_int ending = CL_COMPLETE;
        status = table->clWaitForEvents(1, &event);
        next->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof ending, &ending, NULL);
        if (ending < 0) status = ending;
        if (status != CL_SUCCESS && !wants_room(status))
            raise_alarm(turn, (struct finding){.problem = FAILED, .status = status});

        bool is_for_program = status == CL_SUCCESS ? !turn->event : !stand_ins;
        cl_event other = is_for_program ? turn->event : event;
        if (is_for_program) turn->event = event;
        if (other) next->clReleaseEvent(other);
    }
    note_stage(COPYING);
    return status;
}

static bool uses_shared_memory(const struct subject *subject)
{
    for (cl_uint i = 0; i < subject->count; i++)
        if (subject->arguments[i].holds == POINTER) return true;
    return subject->reaches_shared_memory;
}

/* A launch that was not checked may have written anything that it was given, from anything. But it does not spoil
 * what its kernel's samples never changed. */
static void assume_written(const struct turn *turn)
{
    const struct subject *subject = turn->subject;
    uint64_t only_read = turn->tally && turn->tally->checked ? ~turn->tally->changed : 0;
    bool spoiled = false;
    bool from_finite = !uses_shared_memory(subject);
    lock();
    for (int pass = 0; pass < 2; pass++)
        for (cl_uint i = 0; i < subject->count; i++) {
            const struct argument *argument = &subject->arguments[i];
            bool is_memory = argument->holds == BUFFER || argument->holds == IMAGE;
            struct storage *storage = is_memory ? find_record(STORAGE_RECORD, argument->memory) : NULL;
            from_finite &= argument->holds != UNKNOWN && !argument->is_nonfinite;
            if (!storage) continue;
            struct storage *root = storage->root;
            spoiled |= root->spoiled;
            uint8_t mark = finite_mark(number_of(storage, &subject->parameters[i]));
            from_finite &= !mark || root->finite_as == mark;
            if (pass == 0 || storage->flags & CL_MEM_READ_ONLY) continue;
            if (!(only_read >> i % 64 & 1)) root->spoiled = spoiled;
            if (!from_finite || !mark) root->finite_as = 0;
            mark_written(storage, 0, storage->size);
        }
    unlock();
}

/* False if something that the launch waits for has failed: what becomes of it then is not its fault. */
static bool await_predecessors(const struct launch_call *call)
{
    const struct dispatch *next = driver(call->queue);
    flush_queues_besides(call->queue);
    if (call->wait_count && next->clWaitForEvents(call->wait_count, call->wait_list) != CL_SUCCESS) return false;
    return next->clFinish(call->queue) == CL_SUCCESS;
}

static enum omission reason_to_skip(const struct turn *turn)
{
    if (!is_chosen(turn->subject)) return NOT_CHOSEN;
    if (uses_shared_memory(turn->subject)) return SHARED_MEMORY;
    if (turn->subject->keeps_state) return KEEPS_STATE;
    return is_sampled(turn) ? OMISSIONS : NOT_SAMPLED;
}

static enum omission take_turn(struct turn *turn)
{
    study_kernel(turn->subject, turn->queue->device_handle);
    if (!await_predecessors(turn->call)) return NO_COPY;
    note_launch(turn);
    note_stage(COPYING);
    enum omission omission = reason_to_skip(turn);
    if (omission == OMISSIONS) omission = check_launch(turn);
    if (!turn->has_run) launch_with(turn, NULL, OWN);
    note_stage(IDLE);
    if (turn->call->event && turn->status == CL_SUCCESS) *turn->call->event = turn->event;
    else if (turn->event) driver(turn->event)->clReleaseEvent(turn->event);
    return omission;
}

static enum omission reason_not_to_wait(const struct subject *subject)
{
    if (has_turn) return CALLBACK;
    if (queue_may_await_program()) return USER_EVENT;
    return shares_atomics && uses_shared_memory(subject) ? SHARED_MEMORY : OMISSIONS;
}

static cl_int run_launch(const struct launch_call *call)
{
    struct turn turn = {.call = call, .subject = subject_for(call->kernel), .queue = queue_for(call->queue)};
    bool is_valid = turn.subject && turn.queue && call->global && call->dimensions >= 1 && call->dimensions <= 3;
    turn.tally = is_valid && has_reader ? tally_for(turn.subject) : NULL;
    if (!turn.tally) {
        if (turn.subject) assume_written(&turn);
        return pass_on(call);
    }

    enum omission omission = reason_not_to_wait(turn.subject);
    bool takes_turn = omission == OMISSIONS;
    if (takes_turn) pthread_mutex_lock(&turn_mutex);
    turn.tally->launches++;
    if (takes_turn) {
        omission = reason_not_to_wait(turn.subject); /* another thread may have made a user event meanwhile */
        has_turn = true;
        if (omission == OMISSIONS) omission = take_turn(&turn);
    }
    cl_int status = turn.has_run ? turn.status : pass_on(call);
    if (status != CL_SUCCESS) {
        turn.tally->launches--;
    } else if (omission == OMISSIONS) {
        turn.tally->checked++;
    } else {
        turn.tally->left_out[omission]++;
        turn.tally->unwaited += !turn.has_run;
        assume_written(&turn);
    }
    if (takes_turn) {
        has_turn = false;
        pthread_mutex_unlock(&turn_mutex);
    }
    return status;
}

static cl_int enqueue_nd_range_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                      const size_t *offset, const size_t *global, const size_t *local,
                                      cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return run_launch(&(struct launch_call){queue, kernel, false, dimensions, offset, global, local, wait_count,
                                            wait_list, event});
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event)
{
    const size_t one = 1;
    return run_launch(&(struct launch_call){queue, kernel, true, 1, NULL, &one, &one, wait_count, wait_list, event});
}

static void *svm_alloc(cl_context context, cl_bitfield flags, size_t size, cl_uint alignment)
{
    if (flags & CL_MEM_SVM_ATOMICS) shares_atomics = true;
    return traced.clSVMAlloc(context, flags, size, alignment);
}

void check_turns(struct dispatch *hooks)
{
    hooks->clEnqueueNDRangeKernel = enqueue_nd_range_kernel;
    hooks->clEnqueueTask = enqueue_task;
    hooks->clSVMAlloc = svm_alloc;
}
