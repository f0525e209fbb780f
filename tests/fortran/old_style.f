C     A program as they were written: fixed form, the old names, one
C     routine for data of several types, and no shmem_finalize.
C     It puts to each kind of variable that is symmetric.
      MODULE GRID
      DOUBLE PRECISION INMOD(3)
      END

      BLOCK DATA
      COMMON /FILLED/ IFILL(2)
      DATA IFILL /7, 8/
      END

      PROGRAM OLD
      USE GRID
      INCLUDE 'mpp/shmem.fh'
      PARAMETER (LARGE = 20000000)
      COMMON IBLANK
      COMMON /FILLED/ IFILL(2)
      COMMON /HUGE/ IHUGE(LARGE)
      CHARACTER*8 WORD
      COMMON /TEXT/ WORD
      REAL SAVED
      SAVE SAVED
      INTEGER INDATA(2), INMAIN(100000)
      DATA INDATA /3, 4/

      CALL START_PES(0)
      ME = MY_PE()
      NEXT = MOD(ME + 1, NUM_PES())
      WORD = '--------'
      CALL SHMEM_BARRIER_ALL
      CALL SHMEM_PUT4(IBLANK, NEXT, 1, NEXT)
      CALL SHMEM_PUT4(IFILL(2), NEXT, 1, NEXT)
      CALL SHMEM_PUT4(IHUGE(LARGE), NEXT, 1, NEXT)
      CALL SHMEM_PUT4(INDATA, NEXT, 1, NEXT)
      CALL SHMEM_PUT4(INMAIN, NEXT, 1, NEXT)
      CALL SHMEM_PUT4(SAVED, REAL(NEXT), 1, NEXT)
      CALL SHMEM_PUT8(INMOD(3), DBLE(NEXT), 1, NEXT)
      CALL SHMEM_CHARACTER_PUT(WORD(2:), 'abcdef', 3, NEXT)
      CALL SHMEM_BARRIER_ALL
      IF (ANY([IBLANK, IFILL(2), IHUGE(LARGE), INDATA(1), INMAIN(1),
     &         NINT(SAVED), NINT(INMOD(3))] .NE. ME)) STOP 2
      IF (IFILL(1) .NE. 7 .OR. INDATA(2) .NE. 4) STOP 3
      IF (WORD .NE. '-abc----') STOP 4
      WRITE (20 + ME, '(A)') 'finished'
      IF (ME .EQ. 0) STOP
      END
