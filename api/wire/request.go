package wire

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/petri-run/petri/api/frame"
)

// Sizes of messages.
const (
	// MaxMessageBytes is NATS's default max_payload, less room for a header.
	MaxMessageBytes = 1<<20 - 4<<10
	// MaxParcelBytes is the size of the largest request or answer.
	MaxParcelBytes = 288 << 20

	partBytes          = MaxMessageBytes - 64
	maxCollectingBytes = 32 << 20 // a handler holds several copies
	partTimeout        = 10 * time.Second
	answerLifetime     = time.Minute
)

// A request or answer is one of these. A parcel is a message too large for
// NATS: its sender keeps it, and its receiver collects it part by part. So any
// dispatcher can take any request, and takes it only when it has the memory.
const (
	kindWhole = iota
	kindParcel
	kindError
)

// Handler answers a request. The text of its error goes to the sender.
type Handler func(ctx context.Context, request []byte) ([]byte, error)

// Request sends a request of any size to the other role, and returns the answer.
func (l *Link) Request(ctx context.Context, timeout time.Duration, subject string, request []byte) ([]byte, error) {
	ctx, cancel := l.WithinSession(ctx, timeout)
	defer cancel()
	message, withdraw := l.pack(request)
	defer withdraw()
	answer, err := l.Conn.RequestWithContext(ctx, subject, message)
	if err != nil {
		return nil, err
	}
	p, err := parsePacket(answer.Data)
	if err != nil {
		return nil, err
	}
	return l.collect(ctx, p)
}

// Handle answers requests on subject, each in a goroutine, sharing them with
// other links. Stop cancels the handlers' context and waits for them.
func (l *Link) Handle(subject string, handler Handler) (stop func(), err error) {
	return l.subscribe(subject, func(ctx context.Context, message []byte) ([]byte, error) { return l.handle(ctx, message, handler) })
}

// HandleSlow is Handle for a handler that waits on the outside world. It runs
// outside the budget for large requests, which it would keep from all others.
func (l *Link) HandleSlow(subject string, handler Handler) (stop func(), err error) {
	keep := func(_ context.Context, request []byte) ([]byte, error) { return request, nil }
	return l.subscribe(subject, func(ctx context.Context, message []byte) ([]byte, error) {
		request, err := l.handle(ctx, message, keep)
		if err != nil {
			return nil, err
		}
		return handler(ctx, request)
	})
}

// subscribe passes packets to handler as they came.
func (l *Link) subscribe(subject string, handler Handler) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var handling sync.RWMutex
	subscription, err := l.Conn.QueueSubscribe(subject, "petri", func(msg *nats.Msg) {
		if l.fromPeer(msg) && handling.TryRLock() {
			go func() {
				defer handling.RUnlock()
				l.answer(ctx, msg, handler)
			}()
		}
	})
	if err != nil {
		cancel()
		return nil, fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	return func() {
		_ = subscription.Unsubscribe() // fails only on a closed connection
		cancel()
		handling.Lock()
	}, nil
}

// Listen calls hear with each announcement on subject, one at a time.
func (l *Link) Listen(subject string, hear func([]byte)) (stop func(), err error) {
	subscription, err := l.Conn.Subscribe(subject, func(msg *nats.Msg) { hear(msg.Data) })
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	return func() { _ = subscription.Unsubscribe() }, nil
}

// Announce publishes a message whose loss the protocol makes up for.
func (l *Link) Announce(subject string, message []byte) {
	if err := l.Conn.Publish(subject, message); err != nil {
		l.log.Debug().Err(err).Str("subject", subject).Msg("could not publish")
	}
}

// fromPeer keeps an executor from borrowing a dispatcher's permissions by
// naming, say, the subject that deletes the stream as its reply address.
func (l *Link) fromPeer(msg *nats.Msg) bool {
	return strings.HasPrefix(msg.Reply, l.role.peer().prefix()+"inbox.")
}

func (l *Link) answer(ctx context.Context, msg *nats.Msg, handler Handler) {
	answer, err := handler(ctx, msg.Data)
	if err != nil {
		l.Announce(msg.Reply, append(frame.AppendInt([]byte{Version}, kindError), err.Error()...))
		return
	}
	message, withdraw := l.pack(answer)
	if len(answer) > partBytes {
		time.AfterFunc(answerLifetime, withdraw)
	}
	l.Announce(msg.Reply, message)
}

func (l *Link) handle(ctx context.Context, message []byte, handler Handler) ([]byte, error) {
	p, err := parsePacket(message)
	if err != nil {
		return nil, err
	}
	if weight := min(p.size, maxCollectingBytes); weight > 0 {
		if err := l.collecting.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		defer l.collecting.Release(weight)
	}
	request, err := l.collect(ctx, p)
	if err != nil {
		return nil, err
	}
	return handler(ctx, request)
}

// packet is a whole message, or else says where to collect a parcel.
type packet struct {
	whole  []byte
	size   int64
	holder uuid.UUID
	name   uuid.UUID
}

func (l *Link) pack(data []byte) (message []byte, withdraw func()) {
	if len(data) <= partBytes {
		return append(frame.AppendInt([]byte{Version}, kindWhole), data...), func() {}
	}
	name, holder := uuid.New(), uuid.MustParse(l.ID)
	l.parcels.Store(name, data)
	message = frame.AppendInt(frame.AppendInt([]byte{Version}, kindParcel), int64(len(data)))
	return frame.AppendBytes(frame.AppendBytes(message, holder[:]), name[:]), func() { l.parcels.Delete(name) }
}

func parsePacket(message []byte) (packet, error) {
	r := frame.NewReader(message, Version)
	switch r.Int() {
	case kindWhole:
		return packet{whole: r.Rest()}, r.Err()
	case kindParcel:
		p := packet{size: r.Int(), holder: r.ID(), name: r.ID()}
		if p.size <= 0 || p.size > MaxParcelBytes {
			r.Fail()
		}
		return p, r.Err()
	case kindError:
		return packet{}, errors.New(string(r.Rest()))
	}
	return packet{}, frame.ErrMalformed
}

func parcelSubject(role Role, holder string) string { return role.prefix() + "parcel." + holder }

func (l *Link) collect(ctx context.Context, p packet) ([]byte, error) {
	if p.size == 0 {
		return p.whole, nil
	}
	subject := parcelSubject(l.role.peer(), p.holder.String())
	data := make([]byte, 0, p.size)
	for int64(len(data)) < p.size {
		partCtx, cancel := l.WithinSession(ctx, partTimeout)
		ask := frame.AppendInt(frame.AppendBytes([]byte{Version}, p.name[:]), int64(len(data)))
		part, err := l.Conn.RequestWithContext(partCtx, subject, ask)
		cancel()
		if err != nil {
			return nil, fmt.Errorf("collect a large message: %w", err)
		}
		if int64(len(part.Data)) != min(partBytes, p.size-int64(len(data))) {
			return nil, errors.New("collect a large message: its sender has withdrawn it")
		}
		data = append(data, part.Data...)
	}
	return data, nil
}

func (l *Link) servePart(msg *nats.Msg) {
	if !l.fromPeer(msg) {
		return
	}
	r := frame.NewReader(msg.Data, Version)
	name, offset := uuid.UUID(r.ID()), r.Int()
	held, _ := l.parcels.Load(name)
	data, _ := held.([]byte)
	if offset < 0 || offset >= int64(len(data)) {
		l.Announce(msg.Reply, nil)
		return
	}
	if data = data[offset:]; len(data) <= partBytes {
		l.parcels.Delete(name)
	}
	l.Announce(msg.Reply, data[:min(len(data), partBytes)])
}
