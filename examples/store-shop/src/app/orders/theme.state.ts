import { Injectable } from '@angular/core';
import { Action, State, type StateContext } from '@ngxs/store';

export class SetTheme {
  static readonly type = '[Theme] Set';
  constructor(readonly name: string) {}
}

@State({ name: 'theme', defaults: { name: 'light' } })
@Injectable()
export class ThemeState {
  @Action(SetTheme)
  set(context: StateContext<{ name: string }>, { name }: SetTheme): void {
    context.setState({ name });
  }
}
