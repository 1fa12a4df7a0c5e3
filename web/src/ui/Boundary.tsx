import { Component, type ReactNode } from 'react';

interface Props {
  fallback: ReactNode;
  /** When this changes, the children get another try. */
  retryOn?: string;
  children: ReactNode;
}

/** Shows `fallback` if its children fail to render or to load. */
export class Boundary extends Component<Props> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override componentDidUpdate(earlier: Props) {
    if (earlier.retryOn !== this.props.retryOn && this.state.failed)
      this.setState({ failed: false });
  }

  override render() {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
