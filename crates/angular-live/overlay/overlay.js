(function(){function e(e){try{return e()}catch{}}var t=setTimeout.bind(globalThis);globalThis.queueMicrotask?.bind(globalThis);var n=globalThis.fetch?.bind(globalThis);performance.now.bind(performance);var r=`
:host { all: initial !important; }
:host::before, :host::after { content: none !important; }
@media print { :host { display: none !important; } }
[hidden] { display: none !important; }
section, .restore {
  position: fixed; z-index: 2147483647; right: 16px; bottom: 16px; box-sizing: border-box; direction: ltr;
  color-scheme: light dark; font: 500 12px/1 Inter, system-ui, sans-serif;
  color: light-dark(#1b2029, #e4e7ed); background: light-dark(#f7f8fa, #1a1d23);
  border: 1px solid light-dark(#c3c9d4, #454c5a); box-shadow: 0 6px 24px light-dark(#1b202933, #0009);
}
section {
  display: flex; flex-direction: column; overflow: hidden; border-radius: 10px;
  width: var(--width); min-width: 280px; max-width: calc(100vw - 32px);
  height: var(--height); min-height: 160px; max-height: calc(100vh - 32px);
}
header { display: flex; align-items: center; gap: 2px; padding: 3px 4px; user-select: none; }
header p { flex: 1; margin: 0 6px; color: light-dark(#bd2130, #ff8f96); }
header :is(button, a) {
  display: grid; place-items: center; width: 24px; height: 24px; padding: 0;
  border: 0; border-radius: 5px; color: inherit; background: none;
}
header :is(button, a):hover { background: light-dark(#e1e4ea, #2b303a); }
button { cursor: pointer; }
.resize { cursor: nwse-resize; touch-action: none; }
svg { width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; }
iframe { flex: 1; min-height: 0; width: 100%; border: 0; border-top: 1px solid light-dark(#e1e4ea, #2b303a); }
.restore { display: grid; place-items: center; width: 40px; height: 40px; padding: 0; border-radius: 50%; }
.restore svg { width: 20px; height: 20px; fill: #4f74f0; stroke: none; }
`,i=`oriel.overlay`,a=2e3,o=40,s={resize:`M3 9V3h6M3 3l7 7`,reconnect:`M13 8a5 5 0 1 1-1.7-3.8M12 1.8v3H9`,tab:`M7 3H3v10h10V9M10 3h3v3M13 3L8 8`,minimize:`M3 12h10`,restore:`M5.8 1.5h4.4v13H5.8zM1 4l3.6-2.2v12.4L1 12zM15 4l-3.6-2.2v12.4L15 12z`},c=new URL(`addresses`,document.currentScript.src),l=clearTimeout.bind(window),u={isMinimized:!1,width:760,height:400};e(()=>Object.assign(u,JSON.parse(localStorage.getItem(i)??`{}`)));function d(e,t,n){let r=e=>document.createElementNS(`http://www.w3.org/2000/svg`,e),i=Object.assign(document.createElement(e),{className:t,title:n,ariaLabel:n}),a=i.appendChild(r(`svg`));return a.setAttribute(`viewBox`,`0 0 16 16`),a.appendChild(r(`path`)).setAttribute(`d`,s[t]),i}var f=document.createElement(`oriel-overlay`),p=Object.assign(document.createElement(`section`),{ariaLabel:`Oriel`}),m=Object.assign(document.createElement(`p`),{role:`status`}),h=d(`button`,`resize`,`Resize Oriel`),g=d(`button`,`reconnect`,`Reconnect Oriel`),_=Object.assign(d(`a`,`tab`,`Open Oriel in a tab`),{target:`_blank`,rel:`noopener`}),v=d(`button`,`minimize`,`Minimize Oriel`),y=d(`button`,`restore`,`Restore Oriel`),b,x;async function S({force:e=!1}={}){if(l(x),!u.isMinimized)try{let t=new URL((await(await n(c)).json()).panel);if([`localhost`,`127.0.0.1`].includes(location.hostname)&&(t.hostname=location.hostname),m.textContent=``,!e&&b?.src===t.href)return;_.href=t.href,b?.remove(),b=document.createElement(`iframe`),p.append(Object.assign(b,{title:`Oriel`,allow:`clipboard-write`,src:t.href}))}catch{x=t(()=>S({force:e}),a),m.textContent=`Waiting for the dev server…`}}function C(){p.hidden=u.isMinimized,y.hidden=!u.isMinimized,p.style.setProperty(`--width`,`${u.width}px`),p.style.setProperty(`--height`,`${u.height}px`)}function w(t){Object.assign(u,t),e(()=>localStorage.setItem(i,JSON.stringify(u))),C()}var T=(e,t)=>w({width:p.offsetWidth+e,height:p.offsetHeight+t});v.onclick=()=>{w({isMinimized:!0}),y.focus()},y.onclick=()=>{w({isMinimized:!1}),v.focus(),S()},g.onclick=()=>S({force:!0}),h.onpointerdown=({pointerId:e})=>h.setPointerCapture(e),h.onpointermove=({pointerId:e,clientX:t,clientY:n})=>{let{left:r,top:i,width:a,height:o}=h.getBoundingClientRect();h.hasPointerCapture(e)&&T(r+a/2-t,i+o/2-n)},h.onkeydown=e=>{let t=(t,n)=>e.key===t?o:e.key===n?-40:0;e.key.startsWith(`Arrow`)&&(e.preventDefault(),T(t(`ArrowLeft`,`ArrowRight`),t(`ArrowUp`,`ArrowDown`)))},addEventListener(`DOMContentLoaded`,()=>{let e=new CSSStyleSheet;e.replaceSync(r);let t=Object.assign(f.attachShadow({mode:`open`}),{adoptedStyleSheets:[e]});p.appendChild(document.createElement(`header`)).append(h,m,g,_,v),t.append(p,y),C(),document.documentElement.append(f),S(),addEventListener(`focus`,()=>S())})})();