// drawn by: mcmc
parameters {
  real m;
}
model {
  if (m > 0) target += normal_lpdf(m | 0, 2);
  else target += normal_lpdf(m | 0, 0.5);
}
