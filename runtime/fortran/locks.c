/* Locks in a default INTEGER. On the lock's home PE that word is the queue's tail, so while that PE
 * wants or holds the lock, it borrows a spare word of the control segment for its place. */
#include "runtime/fortran/entry.h"
#include "runtime/job/control.h"
#include "runtime/lock.h"
#include "runtime/state.h"

#include <pthread.h>

static pthread_mutex_t loans_lock = PTHREAD_MUTEX_INITIALIZER;
static struct loan {
    const uint32_t *lock;
    unsigned users; /* threads that want or hold it; the loan has ended at 0 */
} loans[SH_SPARE_PLACES];
static unsigned loans_end; /* none beyond it is in use */

/* Returns SH_SPARE_PLACES if there is no room. */
static unsigned borrow(const uint32_t *lock)
{
    pthread_mutex_lock(&loans_lock);
    unsigned found = loans_end;
    for (unsigned i = loans_end; i-- > 0;) {
        if (!loans[i].users) {
            found = i;
        } else if (loans[i].lock == lock) {
            found = i;
            break;
        }
    }
    if (found < SH_SPARE_PLACES) {
        loans[found] = (struct loan){lock, loans[found].users + 1};
        loans_end += found == loans_end;
    }
    pthread_mutex_unlock(&loans_lock);
    return found;
}

static void give_back(const struct sh_lock *lock, unsigned users)
{
    if (lock->home != sh_state.job.me)
        return;
    pthread_mutex_lock(&loans_lock);
    loans[lock->place - lock->spare_places].users -= users;
    while (loans_end && !loans[loans_end - 1].users)
        loans_end--;
    pthread_mutex_unlock(&loans_lock);
}

static struct sh_lock open_lock(const char *routine, uint32_t *word)
{
    struct sh_lock lock = sh_lock_in_word(routine, word);
    lock.spare_places = sh_control_spare_places();
    if (lock.home != sh_state.job.me)
        return lock;
    unsigned spare = borrow(word);
    if (spare == SH_SPARE_PLACES)
        sh_die(routine, "this PE holds more than %d locks at once; clear some first",
               SH_SPARE_PLACES);
    sh_lock_use_spare_place(&lock, spare);
    return lock;
}

static void set_lock(struct sh_lock lock)
{
    sh_lock_acquire(&lock);
}

static sh_integer test_lock(struct sh_lock lock)
{
    if (sh_lock_try_acquire(&lock))
        return 0;
    give_back(&lock, 1);
    return 1;
}

static void clear_lock(struct sh_lock lock)
{
    sh_lock_release(&lock);
    give_back(&lock, 2); /* this call's share, and that of the one that took the lock */
}

#define BODY_set_lock(T) set_lock(open_lock(routine, lock))
#define BODY_test_lock(T) return test_lock(open_lock(routine, lock))
#define BODY_clear_lock(T) clear_lock(open_lock(routine, lock))

SH_FORTRAN_LOCKS(SH_FORTRAN_ENTRY)
