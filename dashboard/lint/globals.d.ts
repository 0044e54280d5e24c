// What the pages use besides the browser's own names, for `make lint-js`.

declare const Chart: any;

interface HTMLCanvasElement {
  drawing?: any; // see charts.js
}
