/* The thread that copies between this PE's device memory and the slots of PEs that have not mapped
 * it. The slots are the requesters' own, so no number of them can exhaust anything here. */
#ifndef SH_TRANSPORTS_DEVICE_SERVER_H
#define SH_TRANSPORTS_DEVICE_SERVER_H

/* Either does nothing if it has been done. Earlier requests wait for the start. */
void sh_device_server_start(void);
void sh_device_server_stop(void);

#endif
